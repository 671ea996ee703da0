"""Excite a simulated or a real muscle, write a log for `anfis identify`, and exit."""

from anfis_ros.launching import argument, chosen, describe, node, numbers, simulator

NUMBERS = {
    "duration": "Length of the excitation [s]; 300 by default.",
    "min_pressure": "Lowest pressure [Pa]; 0 by default.",
    "max_pressure": "Highest pressure [Pa]; needed on real hardware.",
    "max_contraction": "The muscle is vented if it contracts past this [m].",
}


def nodes(values):
    real = chosen(values, "pam_record_node", "hardware", "mock") == "real"
    given = {name: values[name] for name in ("hardware", "log")}
    recorder = node(values, "pam_record_node", given | numbers(values, NUMBERS), last=True)
    return [recorder] if real else [recorder, simulator(values, "pam_sim_node", "contraction")]


def generate_launch_description():
    return describe(
        "pam",
        nodes,
        argument("hardware", "", "mock (default) adds the simulator; real starts disabled."),
        argument("log", "", "The log to write; muscle.csv by default."),
        *(argument(name, "", description) for name, description in NUMBERS.items()),
    )
