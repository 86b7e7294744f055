"""The native scenario of a generated program: the same handlers and cells as in its spec."""

from generator.model import Handler, Program


def call(program: Program, handler: Handler) -> str:
    arguments = ", ".join(argument.native for argument in handler.arguments)
    owner = "services[0]." if program.objects == 1 else f"services[native::choose({program.objects})]."
    return f"{owner * program.is_class}{handler.name}({arguments});"


def start_handlers(program: Program) -> list[str]:
    if program.requests:
        cases = " ".join(f"case {index}: {call(program, handler)} break;"
                         for index, handler in enumerate(program.handlers))
        return [f"for (int instance = 0; instance < {program.requests}; ++instance) native::spawn([instance] {{ "
                f"switch (native::choose({len(program.handlers)})) {{ {cases} }} }});"]
    lines = []
    threads: dict[str, range] = {}
    for handler in program.handlers:
        first = sum(map(len, threads.values()))
        threads[handler.name] = range(first, first + handler.instances)
        before = "".join(f"native::join({thread}); " for thread in threads.get(handler.after or "", ()))
        before += "std::lock_guard on_strand(strand); " * handler.on_strand
        lines.append(f"for (int instance = 0; instance < {handler.instances}; ++instance) "
                     f"native::spawn([instance] {{ {before}{call(program, handler)} }});")
    return lines


def scenario(program: Program) -> str:
    numbers = ", ".join(f"static_cast<long>({number})" for cell in program.cells for number in cell.native_numbers)
    set_up = [f"services = new Service[{program.objects}];"] * program.is_class + start_handlers(program)
    set_up.append(f'native::on_end([] {{ native::report("end", {{{numbers}}}); }});')
    if program.stepped:
        value = f"static_cast<long>({program.stepped.native_numbers[0]})"
        set_up.append(f"native::on_write({program.stepped.native_address}, [] {{ return {value}; }}, "
                      '[](long before, long after) { native::report("step", {before, after}); });')
        set_up.append(f'native::on_state([] {{ native::report("value", {{{value}}}); }});')
    return "\n".join([program.source, '#include "harness.hpp"', f"namespace {program.name} {{", *program.outside,
                      "Service* services;" * program.is_class,
                      "std::mutex strand;" * any(handler.on_strand for handler in program.handlers),
                      f'extern "C" void run_{program.name}() {{', *set_up, "}", "}", ""])
