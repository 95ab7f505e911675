// Compile to bytecode what the lab imports of NumPy and the standard library. That would otherwise
// be most of each start. Bytecode is specific to a Python version, so Pyodide itself compiles it.
require("pyodide").loadPyodide().then((pyodide) => {
  pyodide.mountNodeFS("/fetched", process.cwd());
  pyodide.runPython(`
    import sys
    sys.path.insert(0, "/fetched/wheels")
    sys.dont_write_bytecode = True
    import dataclasses, fractions, numpy.linalg, numpy.random, numpy.typing, runpy, unittest.mock
    import py_compile, shutil, zipfile
    from pathlib import Path

    unchecked = {"invalidation_mode": py_compile.PycInvalidationMode.UNCHECKED_HASH}
    shutil.copyfile("/fetched/node_modules/pyodide/python_stdlib.zip", "/fetched/python_stdlib.zip")
    with zipfile.ZipFile("/fetched/python_stdlib.zip", "a", zipfile.ZIP_DEFLATED) as library:
        for file in sorted({str(getattr(module, "__file__", "")) for module in [*sys.modules.values()]}):
            name = file.partition(".zip/")[2]
            if name.endswith(".py"):
                bytecode = py_compile.compile(library.extract(name, "/tmp"), dfile=file, **unchecked)
                library.writestr(name + "c", Path(bytecode).read_bytes())
            elif file.startswith("/fetched/") and file.endswith(".py"):
                py_compile.compile(file, **unchecked)
  `);
}).catch((error) => {
  console.error(error.message); // Node's own report would quote a megabyte of Pyodide
  process.exitCode = 1;
});
