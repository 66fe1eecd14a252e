<?xml version="1.0"?>
<!-- The Trossen WidowX 200, in boxes and cylinders. Joint origins and limits are the maker's, and
     efforts are the servos' stall torques. Masses are estimates. Each finger's frame lies on its
     pad, so the two slides add up to the width between the bare fingers. -->
<robot name="wx200">
  <material name="dark"><color rgba="0.2 0.21 0.23 1"/></material>
  <material name="light"><color rgba="0.93 0.94 0.95 1"/></material>
  <link name="base">
    <inertial><origin xyz="0 0 0.03"/><mass value="0.8"/><inertia ixx="1e-4" iyy="1e-4" izz="1e-4" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.004"/><geometry><cylinder radius="0.0765" length="0.008"/></geometry><material name="dark"/></visual>
    <visual><origin xyz="0 0 0.04"/><geometry><cylinder radius="0.056" length="0.064"/></geometry><material name="dark"/></visual>
    <visual><origin xyz="-0.1 0 0.02"/><geometry><box size="0.11 0.1 0.04"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0 0 0.004"/><geometry><cylinder radius="0.0765" length="0.008"/></geometry></collision>
    <collision><origin xyz="0 0 0.04"/><geometry><cylinder radius="0.056" length="0.064"/></geometry></collision>
    <collision><origin xyz="-0.1 0 0.02"/><geometry><box size="0.11 0.1 0.04"/></geometry></collision>
  </link>
  <link name="shoulder">
    <inertial><origin xyz="0 0 0.02"/><mass value="0.48"/><inertia ixx="1e-4" iyy="1e-4" izz="1e-4" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.004"/><geometry><cylinder radius="0.051" length="0.008"/></geometry><material name="light"/></visual>
    <visual><origin xyz="0 0 0.03"/><geometry><box size="0.029 0.096 0.046"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0 0 0.004"/><geometry><cylinder radius="0.051" length="0.008"/></geometry></collision>
    <collision><origin xyz="0 0 0.03"/><geometry><box size="0.029 0.096 0.046"/></geometry></collision>
  </link>
  <link name="upper_arm">
    <inertial><origin xyz="0.015 0 0.14"/><mass value="0.32"/><inertia ixx="1e-4" iyy="1e-4" izz="1e-4" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.012"/><geometry><box size="0.028 0.044 0.05"/></geometry><material name="dark"/></visual>
    <visual><origin xyz="0 0 0.11"/><geometry><box size="0.02 0.02 0.15"/></geometry><material name="light"/></visual>
    <visual><origin xyz="0.024 0 0.2"/><geometry><box size="0.075 0.042 0.034"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0 0 0.012"/><geometry><box size="0.028 0.044 0.05"/></geometry></collision>
    <collision><origin xyz="0 0 0.11"/><geometry><box size="0.02 0.02 0.15"/></geometry></collision>
    <collision><origin xyz="0.024 0 0.2"/><geometry><box size="0.075 0.042 0.034"/></geometry></collision>
  </link>
  <link name="forearm">
    <inertial><origin xyz="0.12 0 0"/><mass value="0.22"/><inertia ixx="1e-4" iyy="1e-4" izz="1e-4" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0.014 0 0"/><geometry><box size="0.036 0.046 0.03"/></geometry><material name="dark"/></visual>
    <visual><origin xyz="0.098 0 0"/><geometry><box size="0.135 0.02 0.02"/></geometry><material name="light"/></visual>
    <visual><origin xyz="0.188 0 0"/><geometry><box size="0.047 0.036 0.029"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0.014 0 0"/><geometry><box size="0.036 0.046 0.03"/></geometry></collision>
    <collision><origin xyz="0.098 0 0"/><geometry><box size="0.135 0.02 0.02"/></geometry></collision>
    <collision><origin xyz="0.188 0 0"/><geometry><box size="0.047 0.036 0.029"/></geometry></collision>
  </link>
  <link name="wrist">
    <inertial><origin xyz="0.04 0 0.01"/><mass value="0.08"/><inertia ixx="1e-4" iyy="1e-4" izz="1e-4" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0.013 0 0"/><geometry><box size="0.032 0.044 0.026"/></geometry><material name="light"/></visual>
    <visual><origin xyz="0.046 0 0.011"/><geometry><box size="0.035 0.029 0.047"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0.013 0 0"/><geometry><box size="0.032 0.044 0.026"/></geometry></collision>
    <collision><origin xyz="0.046 0 0.011"/><geometry><box size="0.035 0.029 0.047"/></geometry></collision>
  </link>
  <link name="gripper">
    <inertial><origin xyz="0 0 0.04"/><mass value="0.14"/><inertia ixx="1e-4" iyy="1e-4" izz="1e-4" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.011 0 0.022"/><geometry><box size="0.047 0.04 0.042"/></geometry><material name="dark"/></visual>
    <visual><origin xyz="0 0 0.049"/><geometry><box size="0.028 0.103 0.012"/></geometry><material name="dark"/></visual>
    <visual><origin xyz="0 0 0.063"/><geometry><box size="0.02 0.103 0.016"/></geometry><material name="light"/></visual>
    <collision><origin xyz="-0.011 0 0.022"/><geometry><box size="0.047 0.04 0.042"/></geometry></collision>
    <collision><origin xyz="0 0 0.049"/><geometry><box size="0.028 0.103 0.012"/></geometry></collision>
    <collision><origin xyz="0 0 0.063"/><geometry><box size="0.02 0.103 0.016"/></geometry></collision>
  </link>
  <link name="left_finger">
    <inertial><origin xyz="0 0.006 0.08"/><mass value="0.03"/><inertia ixx="1e-4" iyy="1e-4" izz="1e-4" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0.004 0.0815"/><geometry><box size="0.026 0.008 0.055"/></geometry><material name="dark"/></visual>
    <visual><origin xyz="0 0.005 0.077"/><geometry><box size="0.026 0.01 0.046"/></geometry><material name="dark"/></visual>
    <visual><origin xyz="0 0.006 0.0715"/><geometry><box size="0.026 0.012 0.035"/></geometry><material name="dark"/></visual>
    <visual><origin xyz="0 0.007 0.068"/><geometry><box size="0.026 0.014 0.028"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0 0.004 0.0815"/><geometry><box size="0.026 0.008 0.055"/></geometry></collision>
    <collision><origin xyz="0 0.005 0.077"/><geometry><box size="0.026 0.01 0.046"/></geometry></collision>
    <collision><origin xyz="0 0.006 0.0715"/><geometry><box size="0.026 0.012 0.035"/></geometry></collision>
    <collision><origin xyz="0 0.007 0.068"/><geometry><box size="0.026 0.014 0.028"/></geometry></collision>
  </link>
  <link name="right_finger">
    <inertial><origin xyz="0 -0.006 0.08"/><mass value="0.03"/><inertia ixx="1e-4" iyy="1e-4" izz="1e-4" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 -0.004 0.0815"/><geometry><box size="0.026 0.008 0.055"/></geometry><material name="dark"/></visual>
    <visual><origin xyz="0 -0.005 0.077"/><geometry><box size="0.026 0.01 0.046"/></geometry><material name="dark"/></visual>
    <visual><origin xyz="0 -0.006 0.0715"/><geometry><box size="0.026 0.012 0.035"/></geometry><material name="dark"/></visual>
    <visual><origin xyz="0 -0.007 0.068"/><geometry><box size="0.026 0.014 0.028"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0 -0.004 0.0815"/><geometry><box size="0.026 0.008 0.055"/></geometry></collision>
    <collision><origin xyz="0 -0.005 0.077"/><geometry><box size="0.026 0.01 0.046"/></geometry></collision>
    <collision><origin xyz="0 -0.006 0.0715"/><geometry><box size="0.026 0.012 0.035"/></geometry></collision>
    <collision><origin xyz="0 -0.007 0.068"/><geometry><box size="0.026 0.014 0.028"/></geometry></collision>
  </link>
  <joint name="waist" type="revolute">
    <parent link="base"/><child link="shoulder"/><origin xyz="0 0 0.072" rpy="0 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-3.1416" upper="3.1416" effort="4.1" velocity="3.1416"/>
  </joint>
  <joint name="shoulder" type="revolute">
    <parent link="shoulder"/><child link="upper_arm"/><origin xyz="0 0 0.03865" rpy="0 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-1.885" upper="1.9722" effort="8.2" velocity="3.1416"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/><origin xyz="0.05 0 0.2" rpy="0 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-1.885" upper="1.6232" effort="4.1" velocity="3.1416"/>
  </joint>
  <joint name="wrist_angle" type="revolute">
    <parent link="forearm"/><child link="wrist"/><origin xyz="0.2 0 0" rpy="0 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-1.7453" upper="2.1468" effort="4.1" velocity="3.1416"/>
  </joint>
  <joint name="wrist_rotate" type="revolute">
    <parent link="wrist"/><child link="gripper"/><origin xyz="0.065 0 0" rpy="0 1.5707963 0"/><axis xyz="0 0 1"/>
    <limit lower="-3.1416" upper="3.1416" effort="1.4" velocity="3.1416"/>
  </joint>
  <joint name="left_finger" type="prismatic">
    <parent link="gripper"/><child link="left_finger"/><origin xyz="0 0 0" rpy="0 0 0"/><axis xyz="0 1 0"/>
    <limit lower="0.004" upper="0.026" effort="12" velocity="0.1"/>
  </joint>
  <joint name="right_finger" type="prismatic">
    <parent link="gripper"/><child link="right_finger"/><origin xyz="0 0 0" rpy="0 0 0"/><axis xyz="0 -1 0"/>
    <limit lower="0.004" upper="0.026" effort="12" velocity="0.1"/>
  </joint>
</robot>
