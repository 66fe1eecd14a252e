"""From depth frames and calibration to separate objects."""
