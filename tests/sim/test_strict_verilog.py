"""A strict front end, as newer simulators have. Each conformance case passes through it."""

import pyslang

from adaline_sim import standalone


def errors_in(*texts, defines=()):
    options = pyslang.parsing.PreprocessorOptions()
    options.predefines = list(defines)
    sources, compilation = pyslang.SourceManager(), pyslang.ast.Compilation()
    for number, text in enumerate(texts):
        name = f"{number}.v"
        tree = pyslang.syntax.SyntaxTree.fromText(text, sources, name, name, pyslang.Bag([options]))
        compilation.addSyntaxTree(tree)
    errors = [each for each in compilation.getAllDiagnostics() if each.isError()]
    return pyslang.DiagnosticEngine.reportAll(sources, errors)


def strictly_checked(design, verilog):
    """The core's text, once it has passed with its testbench."""
    bench = standalone.testbench(design, ".v")
    for defines in (), ["BINARY"], ["NETLIST"], ["__ICARUS__"]:
        assert errors_in(verilog, bench, defines=defines) == ""
    return verilog


def test_a_name_that_is_used_before_its_declaration_is_found():
    late = "module late; reg a; initial a = b; reg b; endmodule"
    assert "used before its declaration" in errors_in(late)
