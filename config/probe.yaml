# The probe's geometry and limits, for the nodes, the URDF and Python alike. SI units.
# The paper gives no dimensions or limits: these are assumptions, so measure your own probe.
/**:
  ros__parameters:
    probe:
      bending_length: 0.05  # L_f
      rigid_length: 0.038  # L_u
      transducer_offset: 0.015  # behind the tip
      diameter: 0.011
      flexion_gain: 1.0  # bend per knob angle
      lateral_gain: 1.0
      fan_angle: 1.5707963267948966  # 90°
      fan_depth: 0.16

      insertion_limits: [0.0, 0.5]
      rotation_limits: [-2.9670597283903604, 2.9670597283903604]  # ±170°
      flexion_limits: [-1.0471975511965976, 2.0943951023931953]  # -60° to 120°
      lateral_limits: [-0.7853981633974483, 0.7853981633974483]  # ±45°
      omniplane_limits: [0.0, 3.141592653589793]  # 0° to 180°
      insertion_bend_limit: 0.3490658503988659  # 20°

      # Insertion, rotation, flexion_knob, lateral_knob, omniplane.
      max_speed:  # 30 mm/s and 90°/s
        [0.03, 1.5707963267948966, 1.5707963267948966, 1.5707963267948966, 1.5707963267948966]
      max_acceleration:  # 240 mm/s² and 720°/s²
        [0.24, 12.566370614359172, 12.566370614359172, 12.566370614359172, 12.566370614359172]

      # The oesophagus as x, y, z of each point in base_link, starting at zero insertion.
      centre_line: [0.0, 0.0, 0.0, 0.0, 0.0, 0.5]
