<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.329612553 0.69571054 0.0857282802 0.632450044">
      <geom name="a0" type="ellipsoid" size="0.0557518974 0.182543337 0.0687275305" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.0465527065 -0.123534016 0.183889598" quat="0.397399336 0.661835313 0.248945788 0.584870756">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="ellipsoid" size="0.0651986822 0.0732864961 0.00100000005" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
