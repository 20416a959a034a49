<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0 0 0" quat="0.17914179 -0.5194152 -0.479799777 0.684038162">
      <geom name="a0" type="ellipsoid" size="0.0589939207 0.171775535 0.0980267227" contype="0" conaffinity="0"/>
    </body>
    <body pos="28.7116375 -15.1551523 20.3635483" quat="0.388670534 -0.795091927 -0.222589612 0.408922791">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="cylinder" size="7.01402998 37.6560364 1" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
