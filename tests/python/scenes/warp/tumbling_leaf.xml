<!-- The slope of an ellipsoid's fluid force is not symmetric, and the full implicit step needs all of it. -->
<mujoco>
  <option integrator="implicit" density="1000" timestep=".01"/>
  <worldbody>
    <body>
      <joint axis="1 0 0"/><joint axis="0 1 0"/><joint type="slide" axis="0 0 1"/>
      <geom type="ellipsoid" size=".1 .05 .02" pos=".1 .05 0" fluidshape="ellipsoid"/>
    </body>
  </worldbody>
  <keyframe>
    <key qvel="3 -5 1"/>
  </keyframe>
</mujoco>
