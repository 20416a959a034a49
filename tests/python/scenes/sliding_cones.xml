<!-- Three balls that slide and spin on a slope, with elliptic cones of 3, 4 and 6 rows. -->
<mujoco>
  <option cone="elliptic" impratio="3" gravity="7 2 -7"/>
  <worldbody>
    <geom type="plane" size="5 5 1" condim="1" friction=".1 .001 .0001"/>
    <body pos="0 0 .099"><freejoint/><geom size=".1" condim="3" friction=".2"/></body>
    <body pos="0 1 .099"><freejoint/><geom size=".1" condim="4" friction=".15 .02"/></body>
    <body pos="0 2 .099"><freejoint/><geom size=".1" condim="6" friction=".25 .01 .005"/></body>
  </worldbody>
  <keyframe>
    <key qvel="1 0 0 0 0 5  0 2 0 1 0 9  -1 1 0 3 -2 4"/>
  </keyframe>
</mujoco>
