<!-- A tendon between two bodies that one hinge carries alike. -->
<mujoco model="inner_tendon">
  <worldbody>
    <body euler="10 20 30">
      <joint axis="0 1 0"/><geom size="0.05" pos="0.1 0 0"/><site name="a" pos="0.13 0.02 0.07"/>
      <body pos="0.3 0 0"><joint axis="0 1 0"/><geom size="0.05" pos="0.1 0 0"/><site name="b" pos="0.11 0.03 0.05"/></body>
    </body>
  </worldbody>
  <tendon><spatial frictionloss="0.1"><site site="a"/><site site="b"/></spatial></tendon>
</mujoco>
