<mujoco>
  <asset>
    <mesh name="b0" vertex="0.0431907661 -0.121899813 0.0912170708 0.0431907661 0.121899813 0.0912170708 0.0431907661 0.121899813 -0.0912170708 0.0431907661 -0.121899813 -0.0912170708 -0.0863815323 -4.3108061e-17 0.0912170708 -0.0863815323 -4.3108061e-17 -0.0912170708"/>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.421860933 0.567479849 -0.421860933 -0.567479849">
      <geom name="a0" type="capsule" size="0.08494436 0.0683715418 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.0591740049 0.0561374985 0.128825426" quat="0.27686882 0.644339919 0.272997558 -0.658515036">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="mesh" mesh="b0" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
