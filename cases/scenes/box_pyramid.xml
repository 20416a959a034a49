<!-- 21 boxes settle into a pyramid of six layers: 126 dofs in one island, with hundreds of redundant rows. -->
<mujoco model="box_pyramid">
  <option timestep="0.002"/>
  <default><geom type="box" size="0.05 0.06 0.04" friction="0.7" density="600"/></default>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1"/>
    <body pos="-0.280 0.000 0.044" euler="0 0 2"><freejoint/><geom/></body>
    <body pos="-0.168 0.004 0.044" euler="0 0 0"><freejoint/><geom/></body>
    <body pos="-0.056 -0.002 0.044" euler="0 0 -2"><freejoint/><geom/></body>
    <body pos="0.056 0.002 0.044" euler="0 0 3"><freejoint/><geom/></body>
    <body pos="0.168 -0.004 0.044" euler="0 0 1"><freejoint/><geom/></body>
    <body pos="0.280 0.000 0.044" euler="0 0 -1"><freejoint/><geom/></body>
    <body pos="-0.224 0.004 0.129" euler="0 0 -3"><freejoint/><geom/></body>
    <body pos="-0.112 -0.002 0.129" euler="0 0 2"><freejoint/><geom/></body>
    <body pos="0.000 0.002 0.129" euler="0 0 0"><freejoint/><geom/></body>
    <body pos="0.112 -0.004 0.129" euler="0 0 -2"><freejoint/><geom/></body>
    <body pos="0.224 0.000 0.129" euler="0 0 3"><freejoint/><geom/></body>
    <body pos="-0.168 0.004 0.214" euler="0 0 1"><freejoint/><geom/></body>
    <body pos="-0.056 -0.002 0.214" euler="0 0 -1"><freejoint/><geom/></body>
    <body pos="0.056 0.002 0.214" euler="0 0 -3"><freejoint/><geom/></body>
    <body pos="0.168 -0.004 0.214" euler="0 0 2"><freejoint/><geom/></body>
    <body pos="-0.112 0.000 0.299" euler="0 0 0"><freejoint/><geom/></body>
    <body pos="0.000 0.004 0.299" euler="0 0 -2"><freejoint/><geom/></body>
    <body pos="0.112 -0.002 0.299" euler="0 0 3"><freejoint/><geom/></body>
    <body pos="-0.056 0.002 0.384" euler="0 0 1"><freejoint/><geom/></body>
    <body pos="0.056 -0.004 0.384" euler="0 0 -1"><freejoint/><geom/></body>
    <body pos="0.000 0.000 0.469" euler="0 0 -3"><freejoint/><geom/></body>
  </worldbody>
</mujoco>
