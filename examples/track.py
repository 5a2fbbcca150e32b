"""Follows a box through a video with one of OpenCV's trackers, and prints a table for follow-file.

Usage: track.py VIDEO X Y WIDTH HEIGHT >track.csv

X and Y are the box's top left corner in the first frame. All four numbers are pixels.
"""

import sys

import cv2

if len(sys.argv) != 6:
    sys.exit(__doc__)
video = cv2.VideoCapture(sys.argv[1])
has_frame, picture = video.read()
if not has_frame:
    sys.exit(f"Cannot read the video {sys.argv[1]}")

box = [int(number) for number in sys.argv[2:]]
tracker = cv2.TrackerMIL.create()
tracker.init(picture, box)
print("frame,x,y,w,h")
print(0, *box, sep=",")

frame = 1
while (picture := video.read()[1]) is not None:
    is_found, found = tracker.update(picture)
    if is_found:
        print(frame, *found, sep=",")
    frame += 1
