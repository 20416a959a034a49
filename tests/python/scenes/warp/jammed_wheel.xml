<!-- The contact's rows are rigid, and the joint can move along them, so the gradient is about 1e19. -->
<mujoco>
  <default><geom solref=".004 1"/></default>
  <worldbody>
    <geom type="plane" size="1 1 1"/>
    <body pos="0 0 .03">
      <joint axis="0 1 0"/>
      <inertial pos="0 0 0" mass=".01" diaginertia="1e-6 1e-6 1e-6"/>
      <geom size=".05" pos=".02 0 0"/>
    </body>
  </worldbody>
</mujoco>
