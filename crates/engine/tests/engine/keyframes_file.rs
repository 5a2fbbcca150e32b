//! Keyframes as files of text and as tables.

use std::fmt::Write;

use screenwarp_engine::params::Value;

use crate::player::Player;

#[test]
fn text_and_tables_read_alike_however_they_were_saved() {
    let tabs = "\u{feff}Time\tFade\tStrength\r\n0\t0\t1\r\n1,5\t0,6\t\r\n1:00\t1\t0,5\r\n";
    let utf16 = Vec::from_iter(tabs.encode_utf16().flat_map(u16::to_le_bytes));
    let texts = [
        "fade:0=0,\n1.5=0.6\n\n60=1;\nstrength: 0=1, 60=0.5\n",
        "fade:\r0=0\r1.5=0.6\r60=1\rstrength:0=1\r60=0.5",
        "time,fade,strength\n0,0,1\n1.5,0.6,\n60,1,0.5\n",
        ",time,fade,strength,Remarks\n0,0,0,1,start\n1,1.5,0.6,,\"take 2, or 3\"\n2,60,1,0.5,\n3,61,,,\n",
        "\"\",\"time\",\"fade\",\"strength\",\"x.center\"\n\"1\",0,0,1,0.5\n\"2\",1.5,0.6,NA,NA\n\"3\",60,1,0.5,NA\n",
        "\u{feff}Shot 4; time; take=2;;\r\n;;;\r\n;FADE; Time ;Strength;X Center\r\n;0;0;1\r\n\r\n;0,6;1,5\r\n;;;\r\n;1;0:01:00;0,5;\r\n",
        "\"time\",\"fade\",\"strength\",\n\"0\",\"0\",\"1\",\n\"1,5\",\"0,600\",\"\",\n60s,1,5E-1,\n",
    ];
    for content in texts.map(Vec::from).into_iter().chain([utf16]) {
        let mut player = Player::new("easing=linear keyframes=fade:0=1;zoom:0=2");
        player.set_file("keyframes-file", content).unwrap();
        player.expect("fade", &[(0.0, 0.0), (1.5, 0.6 * 0.9875), (60.0, 0.5)]);
        player.expect("zoom", &[(1.0, 2.0)]);
    }
}

#[test]
fn a_fault_is_named_with_its_line() {
    for (content, line, cause) in [
        ("Title\n\ntime,fade\n0,0\n\n\n1,2\n", 7, "from 0 to 1"),
        (
            "time,fade,colour\n0,0,1\n",
            1,
            "\"colour\": there is no such track",
        ),
        ("time,fade,Fade\n0,0,1\n", 1, "has a track already"),
        ("time,fade\n0,0,5\n", 2, "more cells"),
        ("time,rotation\n0,0\n1\t3\n", 3, "separate its cells"),
        ("time,rotation\n0,0\n1.5;6,\n", 3, "separate its cells"),
        ("time,rotation\n0,0\nend 9\n", 3, "separate its cells"),
        ("time;rotation\n0;0\n2,9\n", 3, "separate its cells"),
        (",time,rotation\n0,0,0\n1;0.4;3\n", 3, "separate its cells"),
        (
            "time,fade,zom\n0,0,\n1,1,-.5\n",
            1,
            "\"zom\": there is no such track",
        ),
        (
            "time,fade,mode\n0,0,twist\n",
            1,
            "\"mode\": there is no such track",
        ),
        (
            "note,time,rotation\n,0,0\npeak;1;5\n",
            3,
            "separate its cells",
        ),
        (
            "time,note,rotation\n0,,0\n1;slow, then fast;5\n",
            3,
            "separate its cells",
        ),
        ("time,rotation\n0,0\n1=5\n", 3, "separate its cells"),
        ("time,fade,note\n0,0,\"oops\n1,1,\n", 2, "never closed"),
        ("time,fade\r\n2,0\r\n1,1\r\n", 3, "lies before"),
        ("time,fade\n,1\n", 2, "a time is written"),
        ("time,fade\n\"1,200\",1\n", 2, "a time is written"),
        ("time,fade\n0,\0\n", 2, "not a finite number"),
        ("time,fade\n", 1, "no keys"),
        ("seconds,fade\n0,1\n", 1, "a column called time"),
        ("0=0\nfade:\nzoom:1=2", 2, "no keys"),
        ("", 1, "no keys"),
    ] {
        let error = Player::new("")
            .set_file("keyframes-file", content)
            .unwrap_err();
        assert!(
            error.contains(&format!("line {line}, ")) && error.contains(cause),
            "{error}"
        );
    }
    let huge = tempfile::NamedTempFile::new().unwrap();
    huge.as_file().set_len(1 << 40).unwrap();
    let error = (Player::new("").settings).set("keyframes-file", Value::Path(huge.path().into()));
    assert!(error.unwrap_err().to_string().contains("64 MiB"));
}

#[test]
fn a_table_holds_a_key_a_frame_for_three_hours() {
    let mut table = String::from("time,fade,x-center\n");
    for frame in 0..3 * 3600 * 60 {
        writeln!(table, "{:.4},0.{},0.5", f64::from(frame) / 60.0, frame % 7).unwrap();
    }
    let mut player = Player::new("");
    player.set_file("keyframes-file", table).unwrap();
    player.expect("fade", &[(10_000.0, 0.2)]);
}
