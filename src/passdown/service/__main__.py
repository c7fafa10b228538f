"""`python -m passdown.service HOME`: how clients start a profile's service."""

import os
import sys

if sys.platform != "win32" and os.fork():
    os._exit(0)  # The service outlives its launcher, and must not be its child.

from passdown.profile import Profile
from passdown.service import daemon

daemon.main(Profile(sys.argv[1]))
