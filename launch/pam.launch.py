"""The muscle's controller, on a simulated muscle or on a real regulator and sensor."""

from anfis_ros.launching import argument, chosen, describe, node, numbers, simulator

LIMITS = {
    "min_pressure": "Lowest pressure [Pa]; 0 by default.",
    "max_pressure": "Highest pressure [Pa]; by default the highest in the model's log.",
    "max_contraction": "The muscle is vented if it contracts past this [m].",
}


def nodes(values):
    real = chosen(values, "pam_control_node", "hardware", "mock") == "real"
    given = {name: values[name] for name in ("hardware", "model", "mode")}
    controller = node(values, "pam_control_node", given | numbers(values, LIMITS))
    if real:
        return [controller]
    plant = {name: values[name] for name in ("plant", "model")}
    return [controller, simulator(values, "pam_sim_node", "contraction", plant)]


def generate_launch_description():
    return describe(
        "pam",
        nodes,
        argument("hardware", "", "mock (default) adds the simulator; real starts disabled."),
        argument("model", "", "A model from `anfis identify`; needed on real hardware."),
        argument("mode", "", "The controller: feedforward (the default) or pi."),
        argument("plant", "", "The simulated muscle: physical (the default) or anfis."),
        *(argument(name, "", description) for name, description in LIMITS.items()),
    )
