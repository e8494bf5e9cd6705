<mujoco model="quadruped">
  <compiler angle="radian"/>
  <option timestep="0.005" integrator="implicitfast">
    <flag island="disable"/>
  </option>
  <default>
    <joint range="-0.8 0.8" damping="0.3" armature="0.02"/>
    <!-- The body's parts meet the floor and the scene, but not each other. -->
    <geom type="capsule" size="0.025" mass="0.25" contype="0" conaffinity="1"/>
    <motor ctrlrange="-6 6"/>
    <default class="thigh"><geom fromto="0 0 0 0.16 0 0"/></default>
    <default class="shin"><geom fromto="0 0 0 0.14 0 -0.24"/><joint axis="0 -1 0"/></default>
  </default>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1" contype="1" conaffinity="0"/>
    <!-- A positive angle swings a hip forward and lifts a foot. -->
    <body name="torso" pos="0 0 0.55">
      <freejoint name="torso"/>
      <geom type="box" size="0.2 0.12 0.05" mass="4"/>
      <body pos="0.2 0.12 0" xyaxes="1 1 0 -1 1 0" childclass="thigh">
        <joint name="front_left_hip" axis="0 0 -1"/><geom/>
        <body pos="0.16 0 0" childclass="shin"><joint name="front_left_knee"/><geom/></body>
      </body>
      <body pos="0.2 -0.12 0" xyaxes="1 -1 0 1 1 0" childclass="thigh">
        <joint name="front_right_hip" axis="0 0 1"/><geom/>
        <body pos="0.16 0 0" childclass="shin"><joint name="front_right_knee"/><geom/></body>
      </body>
      <body pos="-0.2 0.12 0" xyaxes="-1 1 0 -1 -1 0" childclass="thigh">
        <joint name="hind_left_hip" axis="0 0 -1"/><geom/>
        <body pos="0.16 0 0" childclass="shin"><joint name="hind_left_knee"/><geom/></body>
      </body>
      <body pos="-0.2 -0.12 0" xyaxes="-1 -1 0 1 -1 0" childclass="thigh">
        <joint name="hind_right_hip" axis="0 0 1"/><geom/>
        <body pos="0.16 0 0" childclass="shin"><joint name="hind_right_knee"/><geom/></body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor name="front_left_hip" joint="front_left_hip"/>
    <motor name="front_left_knee" joint="front_left_knee"/>
    <motor name="front_right_hip" joint="front_right_hip"/>
    <motor name="front_right_knee" joint="front_right_knee"/>
    <motor name="hind_left_hip" joint="hind_left_hip"/>
    <motor name="hind_left_knee" joint="hind_left_knee"/>
    <motor name="hind_right_hip" joint="hind_right_hip"/>
    <motor name="hind_right_knee" joint="hind_right_knee"/>
  </actuator>
</mujoco>
