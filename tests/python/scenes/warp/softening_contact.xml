<!-- The impedance falls with the depth, from 0.99 to 0.9. -->
<mujoco>
  <default><geom solimp=".99 .9 .01" condim="1"/></default>
  <worldbody>
    <geom type="plane" size="1 1 1"/>
    <body pos="0 0 .099"><joint type="slide"/><geom size=".1"/></body>
  </worldbody>
</mujoco>
