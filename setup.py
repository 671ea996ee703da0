"""The pip build. Where it can, it has CMakeLists.txt generate the ROS interfaces."""

import importlib.util
import os
import re
import runpy
import subprocess
import sys
import sysconfig
import tempfile
from distutils.command.install_data import install_data
from pathlib import Path
from xml.etree import ElementTree

from setuptools import Distribution, find_packages, setup

MANIFEST = ElementTree.parse("package.xml")
EXECUTABLES = runpy.run_path("anfis_ros/executables.py")["EXECUTABLES"]
AMENT = importlib.util.find_spec("ament_package")
TOOLS = (os.environ.get("CC", "cc"), os.environ.get("CXX", "c++"), "make")
WITH_INTERFACES = bool(
    AMENT
    and all(subprocess.getstatusoutput(f"{tool} --version")[0] == 0 for tool in TOOLS)
    and Path(sysconfig.get_path("include"), "Python.h").exists()
)


def shared_files():
    folders = re.search(r"set\(SHARED_FOLDERS (.*?)\)", Path("CMakeLists.txt").read_text())[1]
    files = [path for folder in folders.split() for path in Path(folder).rglob("*.*")]
    return [
        (f"share/anfis_suite/{path.parent}", [str(path)])
        for path in [Path("package.xml"), *files]
        if path.suffix != ".pyc"
    ]


class InstallWithInterfaces(install_data):
    """Adds CMake's install tree as data, so that its libraries land beside those of ROS."""

    def run(self):
        if WITH_INTERFACES:
            with tempfile.TemporaryDirectory() as build:
                self.build_interfaces(build, Path(self.install_dir).absolute())
        super().run()

    def build_interfaces(self, build, prefix):
        ros = Path(AMENT.origin).parents[4]  # PREFIX/lib/pythonX.Y/site-packages/ament_package
        environment = dict(os.environ)
        for name in ("AMENT_PREFIX_PATH", "CMAKE_PREFIX_PATH"):
            environment[name] = os.pathsep.join(filter(None, [str(ros), os.environ.get(name)]))
        options = {
            "INTERFACES_ONLY": "ON",
            "BUILD_TESTING": "OFF",
            "CMAKE_BUILD_TYPE": "Release",
            "CMAKE_INSTALL_PREFIX": prefix,
            "Python3_EXECUTABLE": sys.executable,
        }
        for arguments in (
            ["-S", ".", "-B", build, *(f"-D{name}={value}" for name, value in options.items())],
            ["--build", build, "--parallel", str(os.cpu_count())],
            ["--install", build],
        ):
            subprocess.run(["cmake", *arguments], env=environment, check=True)


class MaybeBinary(Distribution):
    def has_ext_modules(self):
        return WITH_INTERFACES

    def has_data(self):
        return True  # an editable build asks by this name whether to run install_data


setup(
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    packages=find_packages(),
    data_files=shared_files(),
    entry_points={
        "console_scripts": [
            "anfis = anfis_cli.main:main",
            *(f"{name} = anfis_ros.start:main" for name in EXECUTABLES),
        ]
    },
    cmdclass={"install_data": InstallWithInterfaces},
    distclass=MaybeBinary,
)
