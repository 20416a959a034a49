<!-- Three boxes drop a little and come to rest, two of them in a stack. Nothing is chaotic, so drift stays visible. 18 dofs. -->
<mujoco model="settling">
  <option timestep="0.002"/>
  <default><geom type="box" size="0.08 0.06 0.04" friction="0.7" density="500"/></default>
  <worldbody>
    <geom type="plane" size="0 0 1"/>
    <body pos="0 0 0.045" euler="2 -1 0"><freejoint/><geom/></body>
    <body pos="0.01 0.005 0.135" euler="-1 2 17"><freejoint/><geom size="0.05 0.04 0.04"/></body>
    <body pos="0.3 0.1 0.06" euler="6 4 40"><freejoint/><geom pos="0.01 0 0"/></body>
  </worldbody>
</mujoco>
