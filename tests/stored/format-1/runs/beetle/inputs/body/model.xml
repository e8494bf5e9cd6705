<!-- A second quadruped: longer, narrower and lower than the built-in one, with position servos. -->
<mujoco model="beetle">
  <option timestep="0.004" integrator="implicitfast"/>
  <default>
    <joint range="-50 50" damping="0.15" armature="0.01"/>
    <geom type="capsule" size="0.02" mass="0.15" contype="0" conaffinity="1"/>
    <position kp="14" kv="0.1" forcerange="-5 5"/>
    <default class="left_thigh"><geom fromto="0 0 0 0 0.13 0.03"/></default>
    <default class="left_shin"><geom fromto="0 0 0 0 0.1 -0.2"/><joint axis="1 0 0"/></default>
    <default class="right_thigh"><geom fromto="0 0 0 0 -0.13 0.03"/></default>
    <default class="right_shin"><geom fromto="0 0 0 0 -0.1 -0.2"/><joint axis="1 0 0"/></default>
  </default>
  <worldbody>
    <geom type="plane" size="0 0 1" contype="1" conaffinity="0"/>
    <body name="shell" pos="0 0 0.25">
      <freejoint name="shell"/>
      <geom type="box" size="0.28 0.07 0.035" mass="3"/>
      <include file="beetle-legs.xml"/>
    </body>
  </worldbody>
  <actuator>
    <position name="lf_swing" joint="lf_swing"/>
    <position name="rf_swing" joint="rf_swing"/>
    <position name="lh_swing" joint="lh_swing"/>
    <position name="rh_swing" joint="rh_swing"/>
    <position name="lf_lift" joint="lf_lift"/>
    <position name="rf_lift" joint="rf_lift"/>
    <position name="lh_lift" joint="lh_lift"/>
    <position name="rh_lift" joint="rh_lift"/>
  </actuator>
</mujoco>
