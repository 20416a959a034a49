<mujoco model="pin_on_board">
  <worldbody>
    <geom name="board" type="box" size=".2 .15 .02" pos=".6 0 .02"/>
    <body pos=".608010828 -.00101493916 .0697884634" quat=".702999651 .703105032 .0754822716 -.0757450461">
      <freejoint/>
      <geom name="pin" type="cylinder" size=".03 .1"/>
    </body>
  </worldbody>
  <contact><pair geom1="board" geom2="pin"/></contact>
</mujoco>
