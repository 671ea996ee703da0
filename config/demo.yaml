# For demo.launch.py and `anfis demo`. Both robots are simulated.
/**/tee/*:
  ros__parameters:
    probe_file: package://anfis_suite/config/simulated_probe.json
/**/pam_control_node:
  ros__parameters:
    mode: feedforward
/**/pam_sim_node:
  ros__parameters:
    plant: physical
/**:
  ros__parameters:
    hardware: sim
    # The simulators share the machine with everything else, so a short silence is no fault here.
    feedback_timeout: 2.0
    stream_timeout: 2.0
    command_timeout: 2.0
    fault_delay: 2.0
    frozen_time: 2.0
