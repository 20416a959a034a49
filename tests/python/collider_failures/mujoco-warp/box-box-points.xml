<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.719621897 0.119851798 -0.331571043 -0.598197758">
      <geom name="a0" type="box" size="0.0953428373 0.0577433221 0.0782165453" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.025757743 -0.278173983 0.0410799496" quat="0.855621934 -0.242727995 -0.253584921 0.380379975">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="box" size="0.0865294114 0.162699863 0.0320977569" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
