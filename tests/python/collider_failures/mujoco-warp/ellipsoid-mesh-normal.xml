<mujoco>
  <asset>
    <mesh name="b0" vertex="0.0408249535 0.0779779628 2.72374512e-17 0.0408249535 -0.0389889814 -0.0949933007 -0.0408249535 -0.0389889814 -0.0949933007 -0.0408249535 0.0779779628 2.72374512e-17 0.0408249535 -0.0389889814 0.0949933007 -0.0408249535 -0.0389889814 0.0949933007"/>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.334916502 -0.174374491 -0.172070637 0.909844041">
      <geom name="a0" type="ellipsoid" size="0.0748055279 0.0805292428 0.0352612846" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.0690916479 -0.0790125355 -0.127400115" quat="0.876445889 -0.0128919063 -0.0506680533 0.478653431">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="mesh" mesh="b0" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
