<mujoco model="wedge_on_cell">
  <asset>
    <hfield name="cell" nrow="2" ncol="2" size=".0818 .0818 .0667 .22" elevation="12 0  10 7"/>
    <mesh name="wedge" vertex="-.08 -.06 0  .08 -.06 0  .08 .06 0  -.08 .06 0  -.08 -.06 .07  -.08 .06 .07"/>
  </asset>
  <worldbody>
    <geom name="cell" type="hfield" hfield="cell"/>
    <body pos=".1171 -.0136 .034" quat=".9963 -.0057 -.0037 -.0858">
      <freejoint/>
      <geom name="wedge" type="mesh" mesh="wedge"/>
    </body>
  </worldbody>
  <contact><pair geom1="cell" geom2="wedge"/></contact>
</mujoco>
