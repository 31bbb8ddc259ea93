"""This marks a picture as the simulator does."""

from PIL import PngImagePlugin


def signed():
    info = PngImagePlugin.PngInfo()
    info.add_text("Software", "tmlrun simulator")
    return info
