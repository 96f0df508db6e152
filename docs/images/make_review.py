"""Make review.png: draw pictures, mix in junk, run `wsdg fit`, and photograph its page.

Needs wsdg[vision] and Chromium.    python docs/images/make_review.py
"""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageColor, ImageDraw

# A class is a list of shapes on a 100 x 100 canvas: (kind, points, colour or None for any).
DRAWINGS = {
    "house": [
        ("polygon", [24, 48, 76, 48, 76, 86, 24, 86], None),
        ("polygon", [14, 48, 50, 16, 86, 48], "firebrick"),
        ("polygon", [32, 62, 46, 62, 46, 86, 32, 86], "saddlebrown"),
        ("polygon", [55, 58, 69, 58, 69, 72, 55, 72], "lightcyan"),
    ],
    "boat": [
        ("polygon", [14, 70, 86, 70, 74, 86, 26, 86], "saddlebrown"),
        ("polygon", [52, 10, 82, 66, 52, 66], None),
        ("polygon", [47, 24, 47, 66, 22, 66], "white"),
    ],
    "fish": [
        ("polygon", [66, 50, 90, 32, 90, 68], None),
        ("polygon", [34, 36, 54, 20, 58, 38], None),
        ("ellipse", [10, 32, 72, 68], None),
        ("ellipse", [21, 43, 28, 50], "white"),
    ],
    "tree": [
        ("polygon", [45, 72, 55, 72, 55, 90, 45, 90], "saddlebrown"),
        ("polygon", [20, 74, 50, 34, 80, 74], "seagreen"),
        ("polygon", [26, 54, 50, 22, 74, 54], "seagreen"),
        ("polygon", [33, 34, 50, 8, 67, 34], "seagreen"),
    ],
    "beetle": [
        *(("line", [18, top, 50, 54, 82, top], "#222") for top in (30, 56, 84)),
        ("line", [38, 8, 50, 28, 62, 8], "#222"),
        ("ellipse", [39, 17, 61, 39], "#222"),
        ("ellipse", [28, 30, 72, 88], None),
        ("line", [50, 30, 50, 88], "#222"),
        *(("ellipse", [x, y, x + 8, y + 8], "#222") for x in (36, 56) for y in (46, 64)),
    ],
    "car": [
        ("polygon", [8, 72, 8, 54, 24, 50, 34, 32, 66, 32, 76, 50, 92, 55, 92, 72], None),
        ("polygon", [31, 50, 38, 37, 63, 37, 70, 50], "lightcyan"),
        ("ellipse", [18, 62, 37, 81], "dimgray"),
        ("ellipse", [63, 62, 82, 81], "dimgray"),
    ],
}


def any_colour(lightness: int, chance: random.Random) -> tuple[int, ...]:
    return ImageColor.getrgb(f"hsl({chance.randrange(360)}, 65%, {lightness}%)")


def draw(name: str, chance: random.Random) -> Image.Image:
    paper, paint = any_colour(86, chance), any_colour(56, chance)
    picture = Image.new("RGB", (500, 400), paper)
    pen, scale = ImageDraw.Draw(picture), chance.uniform(3.0, 3.9)
    for kind, points, colour in DRAWINGS[name]:
        placed = [
            (250, 200)[at % 2] + scale * (value - 50 + chance.uniform(-2, 2))
            for at, value in enumerate(points)
        ]
        getattr(pen, kind)(placed, fill=colour or paint, width=8)
    return picture.rotate(chance.uniform(-12, 12), Image.Resampling.BICUBIC, fillcolor=paper)


def chart(subject: str, chance: random.Random) -> Image.Image:
    picture = Image.new("RGB", (500, 400), "white")
    pen, paint, bars = ImageDraw.Draw(picture), any_colour(50, chance), chance.randint(4, 8)
    pen.text((60, 20), f"{subject.title()} sales by year", "black", font_size=30)
    for bar in range(bars):
        left = 70 + bar * 380 / bars
        pen.rectangle([left, chance.uniform(80, 290), left + 280 / bars, 350], paint)
        pen.text((left, 358), str(2010 + bar), "black", font_size=16)
    pen.line([60, 70, 60, 350, 460, 350], "black", width=3)
    return picture


def fill_folder(folder: Path) -> None:
    """The search for "beetle" also finds cars, and the others find charts and each other."""
    chance = random.Random(0)
    strays = {"beetle": ["car"] * 10, "boat": ["chart"] * 4 + ["fish"] * 6}
    strays |= {"house": ["chart"] * 5, "fish": ["boat"], "tree": ["house"] * 2}
    for label, names in strays.items():
        (folder / label).mkdir(parents=True)
        for rank, name in enumerate(chance.sample((names + [label] * 60)[:60], 60), 1):
            picture = chart(label, chance) if name == "chart" else draw(name, chance)
            picture.save(folder / label / f"{rank}.png")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        fill_folder(work / "drawings")
        fit = [sys.executable, "-m", "wsdg", "fit", "drawings", "-o", "out"]
        subprocess.run(fit, cwd=work, check=True)
        browser = ["chromium", "--headless", "--no-sandbox", "--hide-scrollbars"]
        shot = ["--window-size=1366,780", f"--screenshot={work / 'shot.png'}"]
        subprocess.run([*browser, *shot, (work / "out/report.html").as_uri()], check=True)
        Image.open(work / "shot.png").save(Path(__file__).with_name("review.png"), optimize=True)


if __name__ == "__main__":
    main()
