<mujoco model="lid_on_spike">
  <asset><mesh name="spike" vertex="-.04 -.04 0  .04 -.04 0  .04 .04 0  -.04 .04 0  0 0 .16"/></asset>
  <worldbody>
    <geom name="spike" type="mesh" mesh="spike" pos="0 .5 0"/>
    <body pos=".01 .5 .174537718">
      <freejoint/>
      <geom name="lid" type="ellipsoid" size=".06 .05 .015"/>
    </body>
  </worldbody>
  <contact><pair geom1="spike" geom2="lid"/></contact>
</mujoco>
