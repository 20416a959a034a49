<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.0588543154 0.886966765 -0.129856125 -0.439276099">
      <geom name="a0" type="capsule" size="0.0992427915 0.0689616054 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.0732958242 -0.206789225 -0.0268132184" quat="0.710305989 -0.412012249 -0.0190942287 0.570391774">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="box" size="0.089918986 0.183682993 0.0815492496" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
