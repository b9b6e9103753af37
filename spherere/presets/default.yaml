# Every default in spherere/config.py.
