<mujoco model="feeler">
  <option cone="elliptic" gravity="2.5 1 -9"/>
  <worldbody>
    <geom name="slope" type="plane" size="2 2 0.1" friction="0.2 0.004 0.001"/>
    <body name="stem" pos="0 0 0.049" euler="0 0 15">
      <freejoint/>
      <geom name="heel" size="0.05" condim="4" friction="0.2 0.004 0.001"/>
      <!-- The way down from the heel's contact passes beside this disc, and would meet a capsule of its sizes. -->
      <site name="beside heel" type="cylinder" pos="0 0.025 -0.1" euler="90 0 0" size="0.04 0.01"/>
      <site name="around heel" size="0.06"/>
      <body name="whisker" pos="0.1 0 0">
        <joint axis="0 1 0" stiffness="0.5" damping="0.01"/>
        <geom name="pad" type="capsule" fromto="0.05 -0.04 -0.03 0.05 0.04 -0.03" size="0.02" condim="6" friction="0.3 0.004 0.002"/>
        <site name="root" euler="10 20 30"/>
      </body>
    </body>
  </worldbody>
  <sensor>
    <touch name="beside heel" site="beside heel"/>
    <touch name="heel" site="around heel"/>
    <force name="root force" site="root"/>
    <torque name="root torque" site="root"/>
    <contact name="strongest" subtree1="stem" num="3" reduce="maxforce" data="found force torque linvel angvel"/>
    <contact name="all" geom1="slope" reduce="netforce" data="force torque pos"/>
  </sensor>
  <keyframe>
    <key qvel="0.3 -0.2 0 0 0 2 0"/>
  </keyframe>
</mujoco>
