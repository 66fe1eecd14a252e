"""Stand-ins for real devices, which speak their protocols to the real drivers.

They are here, and not among the tests, because `bench safety` runs them too.
"""
