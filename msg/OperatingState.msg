# The operating state of a controller, with CRTK's names.
string DISABLED=DISABLED
string ENABLED=ENABLED
string PAUSED=PAUSED
string FAULT=FAULT

std_msgs/Header header
string state
string reason  # why the controller is not enabled, if it decided so itself
