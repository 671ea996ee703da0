<?xml version="1.0"?>
<!-- The probe, sized by config/probe.yaml. `config` names a parameter file that overrides it.
     Only the five real joints are commanded; tee_command_node computes the others. The launch
     files go through tee_ik_node.description, which turns these cylinders into STL meshes. -->
<robot name="tee_probe" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="prefix" default=""/>
  <xacro:arg name="config" default="../config/probe.yaml"/>
  <xacro:property name="defaults"
    value="${xacro.load_yaml('../config/probe.yaml')['/**']['ros__parameters']['probe']}"/>
  <xacro:property name="given"
    value="${xacro.load_yaml(xacro.arg('config'))['/**']['ros__parameters'].get('probe', dict())}"/>
  <xacro:property name="probe" value="${dict(defaults, **given)}"/>
  <xacro:property name="radius" value="${probe['diameter'] / 2}"/>
  <xacro:property name="segments" value="16"/>
  <xacro:property name="segment" value="${probe['bending_length'] / segments}"/>
  <!-- The shaft only needs links if the centre line can curve. -->
  <xacro:property name="shaft_links" value="${24 if len(probe['centre_line']) > 6 else 0}"/>
  <xacro:property name="shaft"
    value="${probe['insertion_limits'][1] - min(probe['insertion_limits'][0], 0) + 0.1}"/>

  <material name="shaft"><color rgba="0.25 0.27 0.3 1"/></material>
  <material name="bending"><color rgba="0.2 0.5 0.8 1"/></material>
  <material name="body"><color rgba="0.8 0.8 0.78 1"/></material>
  <material name="knob"><color rgba="0.2 0.5 0.8 1"/></material>
  <material name="fan"><color rgba="1 0.8 0.2 0.45"/></material>

  <xacro:macro name="rod" params="radius length material z:=0 x:=0 y:=0 rpy:='0 0 0'">
    <visual>
      <origin xyz="${x} ${y} ${z}" rpy="${rpy}"/>
      <geometry><cylinder radius="${radius}" length="${length}"/></geometry>
      <material name="${material}"/>
    </visual>
  </xacro:macro>

  <xacro:macro name="join" params="name type parent child axis:='0 0 1' xyz:='0 0 0' real:=-1">
    <joint name="${name}" type="${type}">
      <parent link="$(arg prefix)${parent}"/>
      <child link="$(arg prefix)${child}"/>
      <origin xyz="${xyz}"/>
      <axis xyz="${axis}"/>
      <xacro:if value="${real >= 0}">
        <xacro:property name="limits" value="${probe[name.replace('_knob', '') + '_limits']}"/>
        <limit lower="${limits[0]}" upper="${limits[1]}" velocity="${probe['max_speed'][real]}"
          effort="0"/>
      </xacro:if>
      <xacro:if value="${real == -1 and type == 'prismatic'}">
        <limit lower="-1000" upper="1000" velocity="0" effort="0"/>
      </xacro:if>
    </joint>
  </xacro:macro>

  <!-- A joint to a link of the same name that has nothing to show. -->
  <xacro:macro name="step" params="name type parent axis:='0 0 1' xyz:='0 0 0' real:=-1">
    <link name="$(arg prefix)${name}_link"/>
    <xacro:join name="${name}" type="${type}" parent="${parent}" child="${name}_link"
      axis="${axis}" xyz="${xyz}" real="${real}"/>
  </xacro:macro>

  <!-- Insertion runs along z; the line joints add the centre line's departure from that. -->
  <link name="$(arg prefix)base_link"/>
  <xacro:step name="insertion" type="prismatic" parent="base_link" real="0"/>
  <xacro:step name="line_x" type="prismatic" parent="insertion_link" axis="1 0 0"/>
  <xacro:step name="line_y" type="prismatic" parent="line_x_link" axis="0 1 0"/>
  <xacro:step name="line_z" type="prismatic" parent="line_y_link"/>
  <xacro:step name="line_roll" type="continuous" parent="line_z_link" axis="1 0 0"/>
  <xacro:step name="line_pitch" type="continuous" parent="line_roll_link" axis="0 1 0"/>
  <link name="$(arg prefix)bend_base"/>
  <xacro:join name="line_yaw" type="continuous" parent="line_pitch_link" child="bend_base"/>
  <xacro:step name="rotation" type="revolute" parent="bend_base" real="1"/>

  <!-- The bending section: turn to the bending plane, hinge within it, and turn back. -->
  <xacro:macro name="bend" params="n parent offset">
    <xacro:if value="${n &lt; segments}">
      <link name="$(arg prefix)bend_${n}_link">
        <!-- The overlap closes the gap on the outside of a bend. -->
        <xacro:rod radius="${radius}" length="${segment + radius / 5}" z="${segment / 2}"
          material="bending"/>
      </link>
      <xacro:join name="bend_${n}" type="continuous" parent="${parent}" child="bend_${n}_link"
        axis="0 1 0" xyz="0 0 ${offset}"/>
      <xacro:bend n="${n + 1}" parent="bend_${n}_link" offset="${segment}"/>
    </xacro:if>
  </xacro:macro>
  <xacro:step name="bend_plane" type="continuous" parent="rotation_link"/>
  <xacro:bend n="0" parent="bend_plane_link" offset="0"/>
  <xacro:step name="bend_${segments}" type="continuous" parent="bend_${segments - 1}_link"
    axis="0 1 0" xyz="0 0 ${segment}"/>

  <xacro:property name="head" value="${max(probe['rigid_length'], radius)}"/>
  <link name="$(arg prefix)tip">
    <xacro:rod radius="${1.15 * radius}" length="${head - radius / 2}"
      z="${-(head + radius / 2) / 2}" material="body"/>
    <xacro:rod radius="${0.85 * radius}" length="${radius}" z="${-radius / 2}" material="body"/>
  </link>
  <xacro:join name="bend_plane_back" type="continuous" parent="bend_${segments}_link" child="tip"
    xyz="0 0 ${probe['rigid_length']}"/>

  <!-- The fan, as rays; tee_ik_node.description draws it as a sector. -->
  <xacro:macro name="rays" params="n">
    <xacro:property name="angle" value="${probe['fan_angle'] * (n / 16 - 0.5)}"/>
    <xacro:rod radius="0.0005" length="${probe['fan_depth']}" material="fan"
      x="${probe['fan_depth'] / 2 * cos(angle)}" y="${probe['fan_depth'] / 2 * sin(angle)}"
      rpy="0 ${pi / 2} ${angle}"/>
    <xacro:if value="${n > 0}"><xacro:rays n="${n - 1}"/></xacro:if>
  </xacro:macro>
  <link name="$(arg prefix)image"><xacro:rays n="16"/></link>
  <xacro:join name="omniplane" type="revolute" parent="tip" child="image" axis="1 0 0"
    xyz="0 0 ${-probe['transducer_offset']}" real="4"/>

  <!-- The shaft runs back from the bending section to the handle. -->
  <xacro:property name="piece" value="${shaft / max(shaft_links, 1)}"/>
  <xacro:macro name="shaft_link" params="n">
    <link name="$(arg prefix)shaft_${n}">
      <xacro:rod radius="${radius}" length="${piece + radius / 2}" z="${-piece / 2 - radius / 4}"
        material="shaft"/>
    </link>
    <xacro:if value="${shaft_links > 0}">
      <xacro:step name="shaft_${n}_x" type="continuous" axis="1 0 0"
        parent="${'shaft_%d' % (n - 1) if n else 'rotation_link'}" xyz="0 0 ${-piece if n else 0}"/>
      <xacro:join name="shaft_${n}_y" type="continuous" parent="shaft_${n}_x_link"
        child="shaft_${n}" axis="0 1 0"/>
    </xacro:if>
    <xacro:if value="${n + 1 &lt; shaft_links}"><xacro:shaft_link n="${n + 1}"/></xacro:if>
  </xacro:macro>
  <xacro:shaft_link n="0"/>
  <xacro:if value="${shaft_links == 0}">
    <xacro:join name="shaft_mount" type="fixed" parent="rotation_link" child="shaft_0"/>
  </xacro:if>

  <link name="$(arg prefix)handle">
    <xacro:rod radius="${radius + 0.004}" length="0.03" z="-0.015" material="body"/>
    <xacro:rod radius="${radius + 0.013}" length="0.13" z="-0.095" material="body"/>
  </link>
  <xacro:join name="handle_mount" type="fixed" parent="shaft_${max(shaft_links - 1, 0)}"
    child="handle" xyz="0 0 ${-piece}"/>

  <xacro:macro name="knob" params="name size out real">
    <link name="$(arg prefix)${name}_link">
      <xacro:rod radius="${size}" length="0.008" rpy="${pi / 2} 0 0" material="knob"/>
      <xacro:rod radius="0.003" length="0.012" z="${size + 0.004}" material="knob"/>
    </link>
    <xacro:join name="${name}" type="revolute" parent="handle" child="${name}_link" axis="0 1 0"
      xyz="0 ${-radius - out} -0.065" real="${real}"/>
  </xacro:macro>
  <xacro:knob name="flexion_knob" size="0.024" out="0.017" real="2"/>
  <xacro:knob name="lateral_knob" size="0.016" out="0.026" real="3"/>
</robot>
