<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="-0.0252638645 -0.0161768217 -0.0833688825" quat="0.437632233 0.708892286 0.509641171 -0.214978248">
      <geom name="a0" type="sphere" size="0.0500730574 1 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="-0.106209241 -0.0145006645 -0.0582336225" quat="0.805085778 -0.512433112 0.216377631 0.205985144">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="ellipsoid" size="0.0320480764 0.0988577679 0.0961123258" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
