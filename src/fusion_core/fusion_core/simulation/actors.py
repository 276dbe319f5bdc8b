"""People and cars, in metres, with the origin on the ground below their middle and y pointing down."""

import math

from fusion_core.simulation.canvas import Canvas, Colour, Surface

PERSON_EXTENT = (0.38, 1.78)
CAR_EXTENT = (2.15, 1.5)
"""Half the width, and the height."""


def draw_person(canvas: Canvas, colour: Colour, walked_m: float) -> None:
    skin, coat, trousers = Surface((120, 150, 200), 235), Surface(colour, 165), Surface((60, 50, 45), 195)
    for side in (-1, 1):
        swing = side * math.sin(walked_m * 4.2)
        knee, foot = (0.15 * swing + 0.04, -0.48), (0.27 * swing - 0.03, -0.06)
        canvas.stroke([(0, -0.92), knee], 0.16, trousers)
        canvas.stroke([knee, foot], 0.11, trousers)
        canvas.stroke([foot, (foot[0] + 0.1, -0.04)], 0.07, Surface((30, 30, 30), 140))
    canvas.polygon([(-0.16, -0.85), (-0.2, -1.38), (-0.08, -1.5), (0.09, -1.5), (0.2, -1.36), (0.16, -0.85)], coat)
    for side in (-1, 1):
        swing = -side * math.sin(walked_m * 4.2)
        hand = (0.1 * side + 0.17 * swing + 0.04, -0.86)
        canvas.stroke([(0.14 * side, -1.38), (0.15 * side + 0.08 * swing, -1.1), hand], 0.08, Surface(colour, 185))
        canvas.ellipse(*hand, 0.04, 0.05, skin)
    canvas.stroke([(0, -1.48), (0.01, -1.56)], 0.08, skin)
    canvas.ellipse(0.01, -1.66, 0.1, 0.12, Surface((35, 35, 40), 190))
    canvas.ellipse(0.04, -1.63, 0.07, 0.09, skin)


def draw_car(canvas: Canvas, colour: Colour, _driven_m: float) -> None:
    glass, dark = Surface((55, 45, 40), 48), Surface((22, 22, 22), 150)
    canvas.ellipse(0, -0.05, 2.1, 0.1, Surface((18, 18, 18), 95))
    canvas.box(-1.7, -0.32, 1.8, -0.17, Surface((20, 20, 20), 205))
    roof = [(-2.12, -0.85), (-1.95, -1.02), (-1.45, -1.42), (-0.9, -1.5), (0.1, -1.5), (0.45, -1.42), (1.1, -1.02)]
    canvas.polygon(
        [(-2.05, -0.28), (-2.15, -0.5), *roof, (1.9, -0.87), (2.15, -0.62), (2.1, -0.28)], Surface(colour, 92)
    )
    canvas.polygon([(1.1, -1.0), (1.9, -0.86), (2.13, -0.62), (2.08, -0.3), (1.0, -0.3)], Surface(colour, 125))
    canvas.polygon([(-1.62, -1.03), (-1.25, -1.37), (-0.5, -1.41), (-0.5, -1.0)], glass)
    canvas.polygon([(-0.38, -1.0), (-0.38, -1.41), (0.3, -1.38), (0.88, -0.99)], glass)
    for x in (-0.44, 0.9):
        canvas.stroke([(x, -0.98), (x, -0.35)], 0.02, Surface((30, 30, 30), 112))
    for x in (-1.32, 1.35):
        canvas.ellipse(x, -0.37, 0.42, 0.4, Surface((12, 12, 12), 185))
        canvas.ellipse(x, -0.33, 0.33, 0.33, dark)
        canvas.ellipse(x, -0.33, 0.21, 0.21, Surface((165, 165, 165), 110))
        canvas.ellipse(x, -0.33, 0.08, 0.08, Surface((70, 70, 70), 215))
    canvas.ellipse(1.95, -0.75, 0.17, 0.07, Surface((235, 255, 255), 170))
    canvas.ellipse(-2.03, -0.86, 0.1, 0.09, Surface((30, 30, 255), 130))
