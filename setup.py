"""Builds the Cython kernel. Everything else is in pyproject.toml; docs/building.md has more.

TREELSTM_NO_KERNEL=1      install without the kernel, so that no compiler is needed
TREELSTM_PORTABLE=1       leave out the AVX2 and AVX-512 builds
TREELSTM_BOUNDS_CHECK=1   check every index that the kernel uses
"""

import os
import sys
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import BaseError, CCompilerError, CompileError

# One source becomes several modules, and treelstm_np.kernel picks one at run time.
# name: (bits in a number, flags for gcc and clang, flags for MSVC)
PORTABLE = {"float64": (64, [], []), "float32_portable": (32, [], [])}
AVX2 = {"float32_avx2": (32, ["-mavx2", "-mfma"], ["/arch:AVX2"])}
AVX512 = {"float32_avx512": (32, ["-mavx512f", "-mavx512vl", "-mfma"], [])}
# The last two let loops with a comparison or a square root be vectorised. They change no result.
UNIX_FLAGS = ["-O3", "-g0", "-ffp-contract=fast", "-fno-trapping-math", "-fno-math-errno"]

FAILED = """The Tree-LSTM kernel could not be compiled: {error}

It needs a C compiler and Python's headers:
    Debian, Ubuntu   sudo apt install build-essential python3-dev
    macOS            xcode-select --install
    Windows          Microsoft's Build Tools, with "Desktop development with C++"

To do without, set TREELSTM_NO_KERNEL=1, install again, and run with `--backend numpy`."""


def switch(name: str) -> bool:
    return os.environ.get(f"TREELSTM_{name}", "").lower() not in ("", "0", "false", "no", "off")


def builds() -> dict[str, tuple[int, list[str], list[str]]]:
    if switch("NO_KERNEL"):
        return {}
    target = os.environ.get("ARCHFLAGS") or sysconfig.get_platform()
    only_x86 = target.endswith(("x86_64", "amd64")) and "arm64" not in target
    if switch("PORTABLE") or not only_x86:
        return PORTABLE
    # AVX-512 is for the register tiles, which MSVC cannot compile. macOS does not report that it
    # saves AVX-512's registers until a thread has used them, so the choice there would vary.
    return PORTABLE | AVX2 if sys.platform in ("win32", "darwin") else PORTABLE | AVX2 | AVX512


class BuildKernel(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.force = True  # the switches change the result without changing a file
        self.parallel = self.parallel or True

    def build_extensions(self) -> None:
        from Cython.Build import cythonize

        checked = switch("BOUNDS_CHECK")
        for extension in self.extensions:
            name = extension.name.rpartition(".")[2]
            bits, unix, msvc = builds()[name]
            is_msvc = self.compiler.compiler_type == "msvc"
            extension.extra_compile_args = msvc if is_msvc else UNIX_FLAGS + unix
            extension.define_macros = [("REAL_BITS", str(bits)), ("BOUNDS_CHECK", f"{checked:d}")]
            (translated,) = cythonize(
                extension,
                build_dir=str(Path(self.build_temp, name)),
                compiler_directives={"boundscheck": checked, "show_performance_hints": False},
                force=True,
                quiet=True,
            )
            extension.sources = translated.sources
        try:
            super().build_extensions()
        except (BaseError, CCompilerError, OSError) as error:
            raise CompileError(FAILED.format(error=error)) from None


setup(
    ext_modules=[
        Extension(f"treelstm_np.kernel.{name}", ["csrc/kernel.pyx"], include_dirs=["csrc"])
        for name in builds()
    ],
    cmdclass={"build_ext": BuildKernel},
)
