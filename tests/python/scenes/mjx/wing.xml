<!-- A geom with the ellipsoid fluid model. -->
<mujoco model="wing">
  <option density="1000"/>
  <worldbody>
    <body>
      <joint type="slide" axis="1 0 0"/>
      <geom type="ellipsoid" size="0.02 0.1 0.2" mass="1" fluidshape="ellipsoid"/>
    </body>
  </worldbody>
  <keyframe><key qvel="1"/></keyframe>
</mujoco>
