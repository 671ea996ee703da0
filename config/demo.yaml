# For demo.launch.py and `anfis demo`. Both robots are simulated.
/**/tee/*:
  ros__parameters:
    probe_file: package://anfis_suite/config/simulated_probe.json
/**/tee_command_node:
  ros__parameters:
    hardware: sim
/**/pam_control_node:
  ros__parameters:
    mode: feedforward
/**/pam_sim_node:
  ros__parameters:
    plant: physical
