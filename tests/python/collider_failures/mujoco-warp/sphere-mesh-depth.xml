<mujoco>
  <asset>
    <mesh name="b0" vertex="-0.0508854054 0.0459770523 2.70676194e-17 0.0254427027 0.0459770523 -0.0826747045 0.0254427027 -0.0459770523 -0.0826747045 -0.0508854054 -0.0459770523 2.70676194e-17 0.0254427027 0.0459770523 0.0826747045 0.0254427027 -0.0459770523 0.0826747045"/>
  </asset>
  <worldbody>
    <body pos="-0.303258389 -0.474940091 -0.628363311" quat="0.226370931 -0.935712218 -0.23660101 0.131220326">
      <geom name="a0" type="sphere" size="0.0683458596 1 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.258823454 -0.332034975 -0.583739102" quat="0.0146750342 -0.295290619 0.288097829 0.910817087">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="mesh" mesh="b0" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0.015625"/>
  </contact>
</mujoco>
