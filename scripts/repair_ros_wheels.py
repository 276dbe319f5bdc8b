"""The ROS wheels' CMake files name the Python and NumPy headers of the machine that built them. Point them at ours."""

import re
import sys
import sysconfig
from pathlib import Path

import numpy as np

for path in Path(sys.prefix).glob("share/*/cmake/*rosidl_generator_pyExport.cmake"):
    text = re.sub(r'[^";]*/numpy/_?core/include', np.get_include(), path.read_text())
    text = re.sub(r'[^";]*/include/python3\.\d+', sysconfig.get_path("include"), text)
    path.unlink()  # it may be a hard link into the installer's cache
    path.write_text(text)
