<!-- Twenty-one stacks of a plate, a bowl, a cup and a lid on a table: 84 mesh objects in as many islands as stacks, with
     about 2,000 rows. CG with pyramidal no-slip. 504 dofs. -->
<mujoco model="bussing">
  <option timestep="0.002" solver="CG" noslip_iterations="5" gravity="1.5 0.5 -9.7"/>
  <default><geom type="mesh" condim="4" friction="0.6 0.01" density="900"/></default>
  <asset>
    <mesh name="plate" builtin="cone" params="12 0.9" scale="0.11 0.11 0.008"/>
    <mesh name="bowl" builtin="cone" params="10 0.85" scale="0.07 0.07 0.02"/>
    <mesh name="cup" builtin="cone" params="8 0.9" scale="0.04 0.04 0.03"/>
    <mesh name="lid" builtin="cone" params="6 0.5" scale="0.03 0.03 0.006"/>
  </asset>
  <worldbody>
    <geom name="table" type="box" size="1.1 0.5 0.02" pos="0.15 0 -0.02"/>
    <replicate count="7" offset="0.3 0 0" sep="_">
      <replicate count="3" offset="0 0.3 0" sep="_">
        <body name="plate" pos="-0.75 -0.3 0.008"><freejoint/><geom mesh="plate"/></body>
        <body name="bowl" pos="-0.74 -0.3 0.036" euler="0 0 7"><freejoint/><geom mesh="bowl"/></body>
        <body name="cup" pos="-0.74 -0.29 0.086" euler="0 0 19"><freejoint/><geom mesh="cup"/></body>
        <body name="lid" pos="-0.738 -0.29 0.122" euler="0 0 31"><freejoint/><geom mesh="lid"/></body>
      </replicate>
    </replicate>
  </worldbody>
</mujoco>
