# One tick of the muscle's controller.

std_msgs/Header header
float64 reference    # [m]; follows the measurement while the controller is not in control
float64 contraction  # as last measured [m]
float64 predicted    # the model's answer to the commands sent, with no feedback [m]
float64 pressure     # the command [Pa]
bool saturated       # the command is at a limit
