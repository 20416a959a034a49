<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0.128348947 0.201815233 -0.225959599" quat="-0.634393275 0 0 0.773010433">
      <geom name="a0" type="cylinder" size="0.0824795961 0.182795539 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.23374711 0.130455643 0.124908514" quat="0.830653727 0.471895933 -0.145971209 -0.256945491">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="box" size="0.0974517837 0.14369145 0.0871947631" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
