//! The table of known features. Whatever it lacks is left out of an output, and named.

use self::Handling::{Copied, Implied, KeptIf, KeptIn, Untrue};
use super::capabilities::Capabilities;
use super::feature::Feature;
use super::feature::Place::{self, *};
use crate::container::Container::{self, Jpeg, Mkv, Mov, Mp4, Nut, Png, WebM};

#[derive(Clone, Copy)]
pub enum Handling {
    /// It describes only the old file, is applied to the frames, or is seen as another feature.
    Implied,
    /// It is copied where there is a place for it, and is not missed elsewhere.
    Copied,
    KeptIn(&'static [Container]),
    KeptIf(fn(&Capabilities) -> bool),
    /// It depends on what the picture shows, or where.
    Untrue,
    Unknown,
}

/// What a warning calls it, its handling, and its ids in each place. With no name, it goes by its id.
/// Ids have commas between them, and a `*` stands for any ending. The first row that matches counts.
type Row = (&'static str, Handling, &'static [(Place, &'static str)]);

/// FFmpeg's name for their side data.
pub const CAPTIONS: &str = "ATSC A53 Part 4 Closed Captions";

/// FFmpeg cannot write it.
const LOST: Handling = KeptIn(&[]);
const TAGGED: Handling = KeptIn(&[Mp4, Mov, Mkv, WebM, Nut]);
const PICTURES: Handling = KeptIn(&[Jpeg, Png]);

#[rustfmt::skip]
const TABLE: &[Row] = &[
    // The file
    ("the chapters", TAGGED, &[(Content, "chapters")]),
    ("the timecode", TAGGED, &[(Content, "timecode")]),
    ("the title", TAGGED, &[(Tag, "title"), (TrackTag, "title")]),
    ("the recording date", TAGGED, &[(Tag, "creation_time")]),
    ("the location", TAGGED, &[(Tag, "location")]),
    ("", TAGGED, &[(Tag, "artist,album,date,comment,genre,copyright,keywords"), (TrackTag, "reel_name")]),
    ("", KeptIf(|to| has_any_tag(to) || to.container == Mov), &[(Tag, "author,make,model")]),
    ("", KeptIf(|to| has_any_tag(to) || to.container == Mp4), &[(Tag,
        "album_artist,composer,grouping,lyrics,description,synopsis,show,episode_id,network,episode_sort,\
         season_number,media_type,hd_video,gapless_playback,compilation,track,disc")]),
    ("", Copied, &[(TrackTag, "language"), (Role, "default")]),
    ("", Implied, &[
        (Tag, "major_brand,minor_version,compatible_brands,encoder,duration,timecode,itunsmpb"),
        (TrackTag, "encoder*,duration*,bps*,number_of_*,_statistics_*,source_id*,creation_time,handler_name,vendor_id,\
                    name,timecode,rotate,alpha_mode,stereo_mode,filename,mimetype"),
        (Role, "attached_pic,timed_thumbnails")]),
    ("", KeptIf(has_any_tag), &[(Tag, "*")]),
    ("", KeptIn(&[Mkv, WebM, Nut]), &[(TrackTag, "*")]),
    ("the content credentials", Untrue, &[(Box, "uuid d8fec3d6"), (Segment, "APP11 JP"), (Chunk, "caBX,C2PA")]),
    ("Samsung's extra data, such as that for slow motion", LOST, &[(Box, "sefd")]),
    ("the data after the file's end", LOST, &[(Content, "trailer")]),

    // The roles of a track
    ("the region or script of the language", LOST, &[(Element, "regional language")]),
    ("the mark as disabled", LOST, &[(Element, "disabled")]),
    ("forced", KeptIn(&[Mp4, Mkv, WebM]), &[(Role, "forced")]),
    ("commentary", KeptIn(&[Mp4, Mkv, Nut]), &[(Role, "comment")]),
    ("a dub", KeptIn(&[Mp4, Mkv, Nut]), &[(Role, "dub")]),
    ("the original", KeptIn(&[Mkv, Nut]), &[(Role, "original")]),
    ("for the hard of hearing", KeptIn(&[Mp4, Mkv]), &[(Role, "hearing_impaired,captions")]),
    ("for the visually impaired", KeptIn(&[Mp4, Mkv]), &[(Role, "visual_impaired,descriptions")]),

    // Video
    ("the closed captions", KeptIf(has_captions), &[(SideData, CAPTIONS)]),
    ("the HDR mastering data", KeptIf(has_mastering_data), &[(SideData, "Mastering display metadata,Content light level metadata")]),
    ("the ambient viewing environment", KeptIf(has_ambient_light), &[(Box, "amve"), (SideData, "Ambient viewing environment")]),
    ("the ICC colour profile", KeptIn(&[Mp4, Mov]), &[(SideData, "ICC profile")]),
    ("the gamma", KeptIn(&[Mov]), &[(Box, "gama")]),
    ("the mark of a 360° or 180° video", KeptIf(has_projection), &[(Box, "proj"), (SideData, "Spherical Mapping")]),
    ("the mark of a 3D video", KeptIf(has_stereo_layout), &[(Box, "eyes,pack,hfov"), (SideData, "Stereo 3D")]),
    ("the second eye", LOST, &[(Box, "lhvC,mvcC"), (Element, "BlockAddID mvcC"), (Role, "multilayer"), (SideData, "3D Reference Displays*")]),
    ("the Dolby Vision data", Untrue, &[(Box, "dvcC,dvvC,dvwC,hvcE"), (Element, "BlockAddID dv*,BlockAddID hvcE"), (SideData, "DOVI*,Dolby Vision*,HEVC enhancement*")]),
    ("the HDR10+ or other dynamic HDR data", Untrue, &[(Element, "BlockAddID 4"), (SideData, "HDR10+*,HDR Dynamic*")]),
    ("the active format description", Untrue, &[(SideData, "Active format description*")]),
    ("the timecodes within the frames", LOST, &[(SideData, "SMPTE 12-1*,SMPTE ST 12-1*")]),
    ("the mark of ambisonic audio", LOST, &[(Box, "SA3D,SAND")]),
    ("the settings of WebVTT cues", KeptIn(&[Mkv, WebM]), &[(SideData, "WebVTT*")]),

    // Pictures
    ("the EXIF data", PICTURES, &[(Content, "EXIF")]),
    ("the EXIF data", LOST, &[(SideData, "EXIF metadata"), (TiffTag, "271,272,34665,34853"), (Chunk, "text Raw profile type exif,text Raw profile type APP1")]),
    ("the description, artist, copyright or IPTC data", LOST, &[(TiffTag, "270,315,33432,33723,34377")]),
    ("the XMP data", PICTURES, &[(Content, "XMP")]),
    ("the XMP data", LOST, &[(Box, "uuid be7acfcb,XMP_"), (Chunk, "XMP,text Raw profile type xmp")]),
    ("the malformed XMP data", LOST, &[(Content, "malformed XMP")]),
    ("EXIF or XMP data of over 64 kB", KeptIn(&[Png]), &[(Content, "large metadata")]),
    ("the extended XMP data", LOST, &[(Segment, "APP1 http://ns.adobe.com/xmp/extension/")]),
    ("the IPTC data", KeptIn(&[Jpeg]), &[(Content, "IPTC")]),
    ("the colour profile or gamma, which is not sRGB's", KeptIn(&[Png]), &[(Chunk, "cHRM,gAMA")]),
    ("the HDR mastering data", KeptIn(&[Png]), &[(Chunk, "mDCV,cLLI")]),
    ("", Implied, &[(Segment, "COM Lavc*,COM CREATOR*,COM Created with*"), (Chunk, "text Software,text date:*,text exif:*")]),
    ("the comment", KeptIn(&[Jpeg]), &[(Segment, "COM*")]),
    ("", KeptIn(&[Png]), &[(Chunk, "text *")]),
    ("the further pages", LOST, &[(Content, "pages")]),
    ("the HDR gain map", Untrue, &[
        (Content, "gain map"), (Box, "tmap,urn:com:apple:photo:2020:aux:hdrgainmap,urn:com:photo:aux:hdrgainmap"), (Chunk, "gmAP,gdAT"), (Segment, "APP2 urn:iso:std:iso:ts:21496*"),
        (Xmp, "http://ns.adobe.com/hdr-gain-map/*,http://ns.apple.com/HDRGainMap/*,http://ns.apple.com/pixeldatainfo/*")]),
    ("the depth map", Untrue, &[
        (Box, "urn:mpeg:hevc:2015:auxid:2,urn:mpeg:mpegB:cicp:systems:auxiliary:depth"),
        (Xmp, "http://ns.google.com/photos/1.0/depthmap/*,http://ns.google.com/photos/1.0/image/*,http://ns.google.com/photos/dd/*")]),
    ("the video of a motion photo", Untrue, &[
        (Content, "motion photo"), (Box, "mpvd"),
        (Xmp, "http://ns.google.com/photos/1.0/camera/MotionPhoto*,http://ns.google.com/photos/1.0/camera/MicroVideo*")]),
    ("the places of faces or other regions", Untrue, &[(Xmp,
        "http://iptc.org/std/Iptc4xmpExt/2008-02-29/ImageRegion,http://www.metadataworkinggroup.com/schemas/regions/*,http://ns.microsoft.com/photo/1.2/*")]),

    // How files are built, what FFmpeg shows as tags or side data, and the names of encoders
    ("", Implied, &[
        (Box, "ftyp,styp,moov,mdat,moof,mfra,sidx,ssix,prft,pdin,free,skip,wide,junk,pnot,PICT,beam,\
               mvhd,mvex,iods,cmov,ctab,ainf,tkhd,edts,tref,tapt,load,trgr,meta,chpl,name,kind,hnti,hinf,must,\
               uuid ffcc8263,uuid 50524f46,uuid 55534d54,uuid 6b6840f2,WLOC,SelO,AllF,LOOP,SDLN,smrd,smta,\
               avcC,hvcC,vvcC,av1C,vpcC,apvC,esds,m4ds,d263,dvc1,jp2h,glbl,SMI ,ACLR,APRG,ARES,AALP,ADHR,btrt,ccst,\
               pasp,clap,fiel,colr,chrm,mdcv,clli,SmDm,CoLL,st3d,sv3d,\
               wave,chan,chnl,enda,srat,wfex,pcmC,alac,dac3,dec3,dac4,dOps,dfLa,dmlp,ddts,damr,mhaC,\
               ©ART,©PRD,©alb,©aut,©chp,©cmt,©com,©cpy,©day,©des,©dir,©dis,©ed1,©enc,©fmt,©gen,©grp,©hst,©inf,©key,©lyr,©mak,©mod,\
               ©nam,©ope,©prd,©prf,©req,©src,©st3,©swr,©too,©trk,©url,©wrn,©wrt,©xyz,@PRM,@PRQ,cprt,desc,loci,manu,modl,FIRM,HMMT,\
               hdlr,dinf,pitm,iloc,iinf,iprp,iref,idat,grpl,ispe,pixi,irot,imir,auxC,a1op,a1lx,lsel"),
        (Element, "Track*,Flag*,Codec*,Name,Language*,Default*,MinCache,MaxCache,MaxBlockAdditionID,SeekPreRoll,ContentEncodings,\
                   Void,Crc32,BlockAddID 0,BlockAddID 1,Pixel*,Display*,AspectRatioType,FieldOrder,FrameRate,StereoMode,AlphaMode,\
                   Colour,Projection,UncompressedFourCC,Channels,BitDepth,SamplingFrequency,OutputSamplingFrequency"),
        (SideData, "Palette,New Extradata,Param Change,H263 MB Info,Replay Gain,Display Matrix,3x3 displaymatrix,Frame Cropping,\
                    Audio Service Type,Quality stats,Fallback track,CPB properties,Skip Samples,Subtitle Position,\
                    Matroska BlockAdditional,MPEGTS Stream ID,AVPanScan,GOP timecode,Film grain parameters,View ID,\
                    Metadata Update,Strings Metadata"),
        // Apple's encoder
        (Sei, "47564adc"),
        (Segment, "APP0 *,APP1 Exif,APP1 http://ns.adobe.com/xap/1.0/,APP2 ICC_PROFILE,APP2 MPF,APP12 Ducky,APP13 Photoshop*,APP13 Adobe_CM,APP14 Adobe*"),
        (Chunk, "IHDR,PLTE,IDAT,IEND,tRNS,acTL,fcTL,fdAT,iCCP,sRGB,eXIf,pHYs,sBIT,bKGD,hIST,sPLT,tIME,iDOT,caNv,orNT,vpAg,\
                 VP8 ,VP8L,VP8X,ALPH,ANIM,ANMF,ICCP,EXIF,XMP "),
        // The size, layout, compression, resolution and colours of the samples, and the XMP and ICC blocks
        (TiffTag, "254,255,256,257,258,259,262,263,266,269,273,274,277,278,279,280,281,282,283,284,292,293,296,297,305,306,317,\
                   318,319,320,322,323,324,325,332,338,339,340,341,347,529,530,531,532,700,34675"),
        (Xmp, "http://ns.adobe.com/tiff/1.0/Orientation,http://ns.adobe.com/xap/1.0/Thumbnails,http://ns.adobe.com/xmp/note/*,\
               http://ns.google.com/photos/1.0/container/*")]),
];

fn has_any_tag(to: &Capabilities) -> bool {
    to.has_free_keys || matches!(to.container, Mkv | WebM | Nut)
}

fn has_captions(to: &Capabilities) -> bool {
    to.encoder == "libx264" || to.encoder == "libx265" && cfg!(ffmpeg_6_1)
}

fn has_mastering_data(to: &Capabilities) -> bool {
    matches!(to.container, Mp4 | Mov | Mkv | WebM) || to.encoder == "libx265"
}

/// An FFmpeg that reads it from a container also writes it.
fn has_ambient_light(to: &Capabilities) -> bool {
    to.container.is_quicktime() && to.side_data.get("Ambient viewing environment").is_some()
}

/// The numbers are those of FFmpeg's `AVSphericalProjection`. Apple's boxes hold the last three.
fn has_projection(to: &Capabilities) -> bool {
    match (to.side_data.first_word("Spherical Mapping"), to.container) {
        (Some(0..=2), Mp4 | Mkv | WebM) | (Some(3..=5), Mp4 | Mov) => true,
        (Some(0), Mov) => cfg!(ffmpeg_7_1),
        _ => false,
    }
}

/// The numbers are those of FFmpeg's `AVStereo3DType`. Up to 7, both eyes are in the frames.
fn has_stereo_layout(to: &Capabilities) -> bool {
    match (to.side_data.first_word("Stereo 3D"), to.container) {
        (Some(0), _) | (Some(1 | 2), Mp4) | (Some(1..=7), Mkv | WebM) => true,
        (Some(1..=7), _) => to.encoder == "libx264",
        _ => false,
    }
}

impl Feature {
    fn row(&self) -> Option<&'static Row> {
        let is_same = |own: &str, known: &str| match self.place {
            Tag | TrackTag | SideData => own.eq_ignore_ascii_case(known),
            _ => own == known,
        };
        let matches = |known: &str| match known.strip_suffix('*') {
            Some(start) => {
                (self.id.get(..start.len())).is_some_and(|prefix| is_same(prefix, start))
            }
            None => is_same(&self.id, known),
        };
        TABLE.iter().find(|(.., places)| {
            (places.iter()).any(|(place, ids)| *place == self.place && ids.split(',').any(matches))
        })
    }

    pub fn handling(&self) -> Handling {
        self.row().map_or(Handling::Unknown, |row| row.1)
    }

    pub fn is_kept(&self, to: &Capabilities) -> bool {
        match self.handling() {
            Copied => true,
            KeptIn(containers) => containers.contains(&to.container),
            KeptIf(holds) => holds(to),
            Implied | Untrue | Handling::Unknown => false,
        }
    }

    pub fn name(&self) -> String {
        let id = String::from_iter(self.id.escape_debug().take(80));
        match (self.row().map_or("", |row| row.0), self.place) {
            ("", Tag | TrackTag) => format!("the tag {}", id.to_lowercase()),
            ("", Box) => format!("the box \"{id}\""),
            ("", Element) => format!("the Matroska element {id}"),
            ("", SideData) => format!("the side data \"{id}\""),
            ("", Sei) => format!("the SEI message {id}"),
            ("", Segment) => format!("the JPEG segment \"{id}\""),
            ("", Chunk) => format!("the chunk \"{id}\""),
            ("", TiffTag) => format!("the TIFF tag {id}"),
            ("", Content | Role | Xmp) => id,
            (name, _) => name.into(),
        }
    }
}
