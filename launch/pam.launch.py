"""The muscle's controller, on a simulated muscle or on a real regulator and sensor."""

from anfis_ros.launching import argument, chosen, describe, node, simulator


def nodes(values):
    real = chosen(values, "pam_control_node", "hardware", "mock") == "real"
    given = {name: values[name] for name in ("hardware", "model", "mode")}
    controller = node(values, "pam_control_node", given)
    if real:
        return [controller]
    return [
        controller,
        simulator(
            values, "pam_sim_node", "contraction", {k: values[k] for k in ("plant", "model")}
        ),
    ]


def generate_launch_description():
    return describe(
        "pam",
        nodes,
        argument("hardware", "", "mock (default) adds the simulator; real starts disabled."),
        argument("model", "", "A model from `anfis identify`; needed on real hardware."),
        argument("mode", "", "The controller: feedforward (the default) or pi."),
        argument("plant", "", "The simulated muscle: physical (the default) or anfis."),
    )
