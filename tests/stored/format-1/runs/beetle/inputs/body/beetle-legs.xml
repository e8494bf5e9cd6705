<!-- The legs stand straight out to the sides. Every joint turns about the same axis as its mirror image. -->
<mujocoinclude>
  <body pos="0.24 0.07 0" childclass="left_thigh">
    <joint name="lf_swing"/><geom/>
    <body pos="0 0.13 0.03" childclass="left_shin"><joint name="lf_lift"/><geom/></body>
  </body>
  <body pos="0.24 -0.07 0" childclass="right_thigh">
    <joint name="rf_swing"/><geom/>
    <body pos="0 -0.13 0.03" childclass="right_shin"><joint name="rf_lift"/><geom/></body>
  </body>
  <body pos="-0.24 0.07 0" childclass="left_thigh">
    <joint name="lh_swing"/><geom/>
    <body pos="0 0.13 0.03" childclass="left_shin"><joint name="lh_lift"/><geom/></body>
  </body>
  <body pos="-0.24 -0.07 0" childclass="right_thigh">
    <joint name="rh_swing"/><geom/>
    <body pos="0 -0.13 0.03" childclass="right_shin"><joint name="rh_lift"/><geom/></body>
  </body>
</mujocoinclude>
