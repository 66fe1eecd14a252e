"""Value types shared by every layer. Metres, radians and seconds throughout."""
