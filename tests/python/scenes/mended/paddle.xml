<!-- The drag on a geom away from its body's centre of mass also turns the body. -->
<mujoco>
  <option density="1000" viscosity="0.001"/>
  <worldbody>
    <body>
      <joint type="ball"/>
      <geom size="0.1"/>
      <geom type="ellipsoid" size="0.1 0.02 0.15" pos="0 0 -0.4" fluidshape="ellipsoid"/>
    </body>
  </worldbody>
  <keyframe>
    <key qvel="2 0 0"/>
  </keyframe>
</mujoco>
