<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0.00587255601 -0.000520325731 0.0162242912" quat="0.187236562 -0.754268408 0.496937424 0.38610211">
      <geom name="a0" type="ellipsoid" size="0.0426578037 0.135056123 0.0392066203" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.189740211 0.0126562975 -0.0950109586" quat="0.708497763 0.0655269474 0.589713514 0.382066876">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="ellipsoid" size="0.0993353203 0.135779768 0.0389917195" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
